#!/usr/bin/env python
from annotation.commands.main import main

if __name__ == "__main__":
    main()
