from tensorgrade.cli import main

main()
