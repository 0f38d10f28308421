import sys

from anetpy.cli import main

sys.exit(main())
