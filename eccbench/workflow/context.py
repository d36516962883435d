"""What the rules need to know: the device, the jobs, and the files of each."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eccbench import backends, catalog, lab_records, records
from eccbench.build import toolkit
from eccbench.build.compile import compiler
from eccbench.build.unit import Unit, digest
from eccbench.catalog import Benchmark
from eccbench.errors import EccbenchError
from eccbench.files import PACKAGE, RECORDED, RECORDED_OUTSIDE, ROOT
from eccbench.lab_records import Experiment
from eccbench.measure.job import Job, jobs_of
from eccbench.microbench import lab
from eccbench.plan import plan_of
from eccbench.records import Device
from eccbench.selfcall import module_command
from eccbench.settings import Settings, resolve

# Both are relative to the output folder.
WORK = ".work"
FIGURES = "paper_figs"


def _fingerprints(benchmarks: Iterable[Benchmark]) -> str:
    return digest(Unit(plan_of(benchmark)).fingerprint for benchmark in benchmarks)


@dataclass(frozen=True)
class Context:
    settings: Settings
    # None if nothing is to be measured.
    device: Device | None
    jobs: dict[str, Job]

    @classmethod
    def of(cls, settings: Settings) -> "Context":
        """Raises before anything runs if the device is missing or too small."""
        backend = settings.backend
        device = backends.gpu_if_any() if backend == "auto" else backends.describe(backend)
        toolkit.version("nvcc")
        jobs = jobs_of(settings, device) if device else []
        return cls(settings, device, {job.name: job for job in jobs})

    @classmethod
    def from_snakemake(cls, config: Mapping[str, object]) -> "Context":
        try:
            return cls.of(resolve(config))
        except EccbenchError as error:
            raise SystemExit(f"Error: {error}") from None

    @property
    def greeting(self) -> str:
        passed_over = [
            f"Nothing is disassembled for {name}, which {toolkit.version('nvcc')} does not know."
            for name in self._architectures
            if name not in toolkit.architectures()
        ]
        return "\n".join([self._purpose, *passed_over])

    @property
    def _purpose(self) -> str:
        if self.device is None:
            return (
                "No GPU was found, so nothing is measured. The multiplications are compiled and "
                "disassembled, and the figures are drawn from the recorded runs."
            )
        if self.device.backend == "host":
            return "Checking the kernels on the CPU. The figures show GPUs only."
        return f"Measuring on the {self.device.name}, into {self.settings.results}/."

    @property
    def command(self) -> str:
        return shlex.join(module_command("eccbench", "step"))

    @property
    def on_gpu(self) -> bool:
        return self.device is not None and self.device.backend == "cuda"

    @property
    def multiplications(self) -> list[Benchmark]:
        return [b for b in self.settings.benchmarks() if b.operation in ("mulmod", "sqrmod")]

    @property
    def device_folder(self) -> str:
        return self.device.folder if self.device else "none"

    def record(self, job: str) -> str:
        return str(Path(self.settings.results, self.device_folder, job + records.SUFFIX))

    @property
    def experiments(self) -> list[Experiment]:
        return self.settings.experiments if self.on_gpu else []

    def lab_record(self, experiment: str) -> str:
        return str(Path(self.settings.results, self.device_folder, experiment + lab_records.SUFFIX))

    def stamp(self, step: str, job: str) -> str:
        return f"{WORK}/{self.device_folder}/{job}.{step}"

    def log(self, name: str) -> str:
        return f"{WORK}/logs/{name}.log"

    def disassembly(self, architecture: str) -> str:
        return f"{WORK}/sass/{architecture}.json"

    def job_settings(self, job: str) -> str:
        return self.jobs[job].settings.model_dump_json()

    # Snakemake repeats a step when its version changes.
    def job_version(self, name: str) -> str:
        job = self.jobs[name]
        return f"{_fingerprints(job.benchmarks)} {toolkit.version(compiler(job.device.target))}"

    def experiment_version(self, experiment: Experiment) -> str:
        assert self.device
        target = self.device.target
        code = lab.fingerprint(experiment, target, lab.needs_compiler(target))
        return f"{code} {toolkit.version('nvcc')}"

    @property
    def multiplications_version(self) -> str:
        return f"{_fingerprints(self.multiplications)} {toolkit.version('nvcc')}"

    @cached_property
    def profiler_version(self) -> str:
        """Whatever it prints: an ncu that does not run must not stop the workflow."""
        path = toolkit.find("ncu")
        return f"{path} {toolkit.run('ncu', '--version').stdout}" if path else ""

    @cached_property
    def catalog_version(self) -> str:
        """The figures say which measurements the code has outdated."""
        return _fingerprints(catalog.benchmarks(self.settings.plugins))

    @property
    def _architectures(self) -> list[str]:
        own = [self.device.target] if self.device and self.on_gpu else []
        return sorted({*self.settings.architectures, *own})

    @property
    def disassemblies(self) -> list[str]:
        known = toolkit.architectures()
        return [self.disassembly(name) for name in self._architectures if name in known]

    @property
    def planned(self) -> list[str]:
        """The records of the jobs and experiments, and the stamps of the profiles."""
        profiled = self.jobs if self.on_gpu and self.settings.profile else ()
        stamps = [self.stamp("profiled", job) for job in profiled]
        return [*map(self.record, self.jobs), *map(self.lab_record, self.experiments), *stamps]

    @property
    def evidence(self) -> list[str]:
        """Every file that a table or figure can depend on."""
        own = Path(self.settings.results)
        folders = [own] if own.resolve() == RECORDED else [own, RECORDED]
        existing = [
            path
            for folder in (*folders, RECORDED_OUTSIDE)
            for suffix in (records.SUFFIX, lab_records.SUFFIX)
            for path in records.find(folder, suffix)
        ]
        existing += [*(ROOT / "baselines").glob("*.csv"), *(PACKAGE / "analysis").glob("*.py")]
        return sorted({*map(str, existing), *self.planned, *self.disassemblies})
