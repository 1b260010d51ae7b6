"""The broker on a SQLite file. A worker's slow poll would hide a task that never arrives."""

from service.queue.broker import TASK, Broker
from service.runtime.settings import Settings


def test_each_task_is_delivered_once(tmp_path):
    broker = Broker(Settings(data_dir=tmp_path, broker_url=None))
    broker.prepare()
    with broker.celery.connection_for_read() as connection:

        def take():
            message = connection.default_channel.basic_get("qreuse", no_ack=True)
            return message and message.headers["task"]

        assert take() is None
        broker.wake(2)
        assert [take(), take(), take()] == [TASK, TASK, None]
