# EAGL's point multiplications, tower and pairing, and the tuned pairing.
include:
  - "*.eagl*"
  - pairing*.bn254.*
  # Independent code, to check them against.
  - fixed-base.p256.jacobian
  - shared-scalar.p256.jacobian
experiments: []
batches_per_sm: [768, 1536]
search_at_per_sm: [1536]
profile_at_per_sm: 1536
chain_batch_per_sm: 1536
chain_steps: 128
# The last is for the tuned pairing. EAGL's tower has too much shared memory for it.
shapes: [[128, 2], [128, 4], [384, 1]]
