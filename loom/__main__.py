from loom.doors.cli import main

raise SystemExit(main())
