from studio.worker.outbox import Outbox as Outbox
from studio.worker.outbox import drain as drain
