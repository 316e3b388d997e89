from prodcls.cli.main import main

main()
