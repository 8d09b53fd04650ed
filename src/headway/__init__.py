"""Task progress, success, stall and failure from a robot's cameras."""

from headway.core.reading import Event, Place, Reading
from headway.errors import HeadwayError
from headway.runtime.monitor import Monitor
from headway.runtime.ranking import rank
from headway.session.session import Session

__all__ = ["Event", "HeadwayError", "Monitor", "Place", "Reading", "Session", "rank"]
__version__ = "0.1.0"
