from textward.cli.main import main

main()
