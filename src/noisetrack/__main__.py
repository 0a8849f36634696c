import sys

from noisetrack.cli.main import main

sys.exit(main())
