from threading import Lock

from annotation.crowd.mturk import polling
from annotation.site.celery import app, every

# One poll at a time in each worker. Otherwise, while MTurk is slow to answer, polls would come to fill all its threads.
_polling = Lock()


@app.task(name="mturk.poll")
def poll() -> None:
    if _polling.acquire(blocking=False):
        try:
            polling.poll(seconds=9)
        finally:
            _polling.release()


every(5, poll.name)
