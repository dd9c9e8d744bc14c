from leaklab_cli.main import main

main()
