from annotation.commands.main import main

main()
