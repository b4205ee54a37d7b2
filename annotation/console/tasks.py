from annotation.jobs.work import imports, reliability
from annotation.site.celery import app, every


@app.task(name="imports.tidy_up")
def tidy_up_imports() -> None:
    imports.tidy_up()


@app.task(name="estimates.refit")
def refit_where_due() -> None:
    reliability.queue_due_refits()


every(60, tidy_up_imports.name)
every(10, refit_where_due.name)
