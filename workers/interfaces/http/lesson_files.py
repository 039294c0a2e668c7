"""Import lessons from files, and export them to share."""

from fastapi import APIRouter

from hotwash.messages import DEFAULT_NAME
from workers.admin.long_work import run_lessons_import
from workers.interfaces.http.access import OPERATOR, allow
from workers.interfaces.http.context import Namespace, Project, Reader, TheBackend
from workers.lessons.files.exporting import export_lessons
from workers.lessons.files.requests import Export, ImportReport, ImportRequest

router = APIRouter(tags=["lessons"])


@router.post("/lesson-files", dependencies=[allow(OPERATOR)])
def import_lessons(request: ImportRequest, backend: TheBackend, namespace: Namespace = DEFAULT_NAME) -> ImportReport:
    """Import Markdown and JSON Lines. A file that was imported before updates its lessons."""
    return run_lessons_import(backend, namespace, request)


@router.get("/lesson-files", dependencies=[allow(OPERATOR)])
def shared_lessons(connection: Reader, namespace: Namespace = DEFAULT_NAME, project: Project = None) -> Export:
    """Return the proven and approved lessons as Markdown."""
    return export_lessons(connection, namespace, project)
