from annotation.crowd.prolific import syncing
from annotation.site.celery import app, every


@app.task(name="prolific.poll")
def poll() -> None:
    for study_id in syncing.due_studies().values_list("pk", flat=True):
        syncing.sync(study_id)


every(5, poll.name)
