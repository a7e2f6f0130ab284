"""`allonym apply`: a config file, through the same write functions as the admin.

A file never deletes what it does not name. A key that it used to set and now leaves out returns
to its default, while what people set in the admin stays. Writing a risky setting into a file
confirms it, with one exception: a privileged project's floor needs its acknowledgement.
"""

from allonym.config_file.sections import ConfigError
from allonym.config_file.tenants import apply_config

__all__ = ["ConfigError", "apply_config"]
