from annotation.jobs.work import imports
from annotation.site.celery import app, every


@app.task(name="imports.tidy_up")
def tidy_up_imports() -> None:
    imports.tidy_up()


every(60, tidy_up_imports.name)
