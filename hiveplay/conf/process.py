"""What is known of the process that hiveplay runs in."""

#: Whether it ends after one script, so that a library which it loads has little time to repay that.
is_brief = False
#: Arrow imports these wherever they are installed, which doubles the start. hiveplay's own commands hide
#: them.
unused_modules = {"numpy", "pandas", "dateutil"}
