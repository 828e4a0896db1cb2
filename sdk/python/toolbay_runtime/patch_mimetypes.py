"""It would look for the system's lists, and that refusal would be given as the cause of any later error."""

import mimetypes

mimetypes.knownfiles.clear()
