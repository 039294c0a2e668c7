"""The dashboard's pages that only read."""

from fastapi import APIRouter

from workers.interfaces.dashboard.views import beliefs, calibration, goals, lessons, overview

router = APIRouter(
    routes=[route for pages in (overview, goals, lessons, calibration, beliefs) for route in pages.router.routes]
)
