from stakes.cli.main import main

main()
