import signal


def main() -> None:
    # Nothing needs tidying yet, so Ctrl-C can end the imports at once, without a traceback.
    interrupt = signal.signal(signal.SIGINT, signal.SIG_DFL)
    from genesift import cli

    signal.signal(signal.SIGINT, interrupt)
    cli.main()


if __name__ == "__main__":
    main()
