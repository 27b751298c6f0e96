from devtools import script as script
