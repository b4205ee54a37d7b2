from typing import Any

from annotation.jobs.kinds import kind
from annotation.jobs.models import Job
from annotation.jobs.work.imports import uploaded
from labeling.importing.mturk import HitLayout, import_mturk
from labeling.progress import Progress
from labeling.reading import Options


@kind("import-mturk")
def import_results(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.campaign
    layout, options = HitLayout(**job.arguments["layout"]), Options(**job.arguments["options"])
    with uploaded(job.arguments["file"]) as path:
        return {"message": str(import_mturk(job.campaign, path, layout, options, progress=progress))}
