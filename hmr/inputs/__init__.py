"""What callers send. The library, the routes and the tools all take these."""

from hmr.inputs.agents import *
from hmr.inputs.fields import *
from hmr.inputs.memories import *
from hmr.inputs.review import *
from hmr.inputs.upkeep import *
