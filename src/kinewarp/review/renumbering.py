"""Moving the segments of a format 1 review to the frames that their files give."""

from dataclasses import replace

from kinewarp.review.journal import Journal
from kinewarp.review.recordings import Recordings, listed_frames
from kinewarp.review.records import State


def renumber_frames(journal: Journal) -> None:
    """Renumber frames to include those a tracker left out. It is saved only if a segment moves."""
    if any(origin.is_closed_up for origin in journal.state.recordings):
        with journal.locked():
            state = _with_gaps(journal.state, Recordings(journal.folder, journal.state))
            if state.revision == journal.state.revision:
                journal.update_guesses(lambda _: state)
            else:
                journal.rewrite(lambda _: state)


def _with_gaps(state: State, recordings: Recordings) -> State:
    origins, frames_of = list(state.recordings), {}
    for index, origin in enumerate(origins):
        if not (origin.is_closed_up and recordings.is_readable(index)):
            continue
        origins[index] = origin = replace(origin, is_closed_up=False)
        found = recordings.as_in_file(index)
        if found is not None and len(found) > origin.frames:
            frames_of[index] = listed_frames(found).tolist()
            seconds = origin.seconds * len(found) / origin.frames
            origins[index] = replace(origin, frames=len(found), seconds=found.duration or seconds)
    marks = {
        key: mark._replace(start=frames[mark.start], stop=frames[mark.stop - 1] + 1)
        for key, mark in state.marks.items()
        if (frames := frames_of.get(mark.recording))
    }
    state = replace(state, recordings=origins, marks={**state.marks, **marks})
    return state.with_new_history() if frames_of else state
