#!/usr/bin/env python
"""Django's entry point. It reaches the same commands as `sitepred`."""

from sitepred_web.command import main

if __name__ == "__main__":
    main()
