import gc

if __name__ == "__main__":
    # Imports leave no garbage, and looking for it would take a tenth of their time.
    gc.disable()
    from eccbench.cli.main import main

    gc.freeze()
    gc.enable()
    main()
