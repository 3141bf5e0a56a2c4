from gaitbench.cli import main

main()
