from stakes.cli.main import run

run()
