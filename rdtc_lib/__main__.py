import sys

from rdtc_lib.cli import main

sys.exit(main())
