from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import PrefoptError as PrefoptError
from .errors import PrefoptWarning as PrefoptWarning
from .errors import SolverError as SolverError
from .status import Status as Status
from .status import Stopped as Stopped
