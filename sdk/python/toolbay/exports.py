"""The types that the optional exports take and return."""

from wit_world.exports.briefing import Occasion
from wit_world.exports.capsules import App, Capsule, KeyModule
from wit_world.exports.completions import Question
from wit_world.exports.extractor import Extracted, Section
from wit_world.exports.workflows import Workflow

__all__ = ["App", "Capsule", "Extracted", "KeyModule", "Occasion", "Question", "Section", "Workflow"]
