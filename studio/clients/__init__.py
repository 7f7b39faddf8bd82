"""An email as a mail client will leave it: the same HTML, without what that client drops."""

from studio.clients.caniemail import Client, find_client
from studio.clients.removals import Removal, origins_of
from studio.clients.simulation import Simulation, simulate

__all__ = ["MENU", "Client", "Removal", "Simulation", "find_client", "origins_of", "simulate"]

_IN_MENU = "gmail gmail.no-styles outlook.windows outlook.outlook-com apple-mail yahoo"
#: The clients that the preview offers.
MENU = tuple(map(find_client, _IN_MENU.split()))
