"""What callers get back."""

from hmr.records.agents import *
from hmr.records.memories import *
from hmr.records.review import *
from hmr.records.upkeep import *
