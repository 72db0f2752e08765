from fastloc.cli import main

main()
