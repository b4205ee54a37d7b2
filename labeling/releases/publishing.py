"""Uploads an export to S3, or to a store that speaks its protocol."""

import mimetypes
import re
import tempfile
from pathlib import Path

from labeling.errors import Refusal
from labeling.models import Release
from labeling.progress import Progress, unwatched
from labeling.releases.exporting import export_name, export_to_folder
from labeling.releases.formats.dsl_tl import ANSWER_KEY

_DESTINATION = re.compile(r"s3://(?P<bucket>[\w.-]{3,255})(?:/(?P<prefix>[^\x00-\x1f]{0,800}))?", re.ASCII)


def parse_destination(destination: str) -> tuple[str, str]:
    if not (parts := _DESTINATION.fullmatch(destination.strip())):
        raise Refusal("Give the destination as s3://BUCKET or s3://BUCKET/FOLDER.")
    return parts["bucket"], (parts["prefix"] or "").strip("/")


def publish_release(
    release: Release,
    destination: str,
    format: str = "dsl-tl",
    track: int = 1,
    *,
    endpoint: str = "",
    progress: Progress = unwatched,
) -> list[str]:
    """Put the files in a folder of their own under `destination`, and give their addresses.

    Credentials are boto3's own, from the environment. A blind test's answer key stays here.
    """
    import boto3
    from boto3.exceptions import Boto3Error
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

    bucket, prefix = parse_destination(destination)
    folder = f"{prefix}/{export_name(release, format, track)}".lstrip("/")
    # Several stores other than Amazon's refuse the checksums that boto3 adds by default.
    config = Config(request_checksum_calculation="when_required", connect_timeout=10, retries={"max_attempts": 2})
    addresses = []
    with tempfile.TemporaryDirectory() as scratch:
        paths = [path for path in export_to_folder(release, Path(scratch), format, track) if not path.match(ANSWER_KEY)]
        try:
            client = boto3.Session().client("s3", endpoint_url=endpoint or None, config=config)
            # SHA256SUMS is the last, so a folder that has it is whole.
            for done, path in enumerate(paths, 1):
                key = f"{folder}/{path.relative_to(scratch).as_posix()}"
                content_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
                client.upload_file(str(path), bucket, key, ExtraArgs={"ContentType": content_type})
                addresses.append(f"s3://{bucket}/{key}")
                progress(done / len(paths))
        except NoCredentialsError:
            raise Refusal("There are no credentials for S3. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.") from None
        except (Boto3Error, BotoCoreError, ClientError, ValueError) as error:
            cause = error.__context__ if isinstance(error.__context__, ClientError) else error
            raise Refusal(f"Cannot publish to s3://{bucket}: {cause}") from None
    return addresses
