/* Keeps a pass's layout on the matchers that it should be on. A lost lane is loaded again with the
 * same cubes, wherever there is a matcher, since that is the quickest way to go on. Any other
 * change is loaded as the next layout, which shares the lanes that stay as they are. */
#pragma once

#include "broker/pass/state.h"

/* What the last leader left, or NULL. */
struct layout *layout_inherit(struct stream *stream);

/* Accepts NULL. */
void layout_free(struct layout *layout, bool leaves_lanes);

/* False for NULL. */
bool layout_is_ready(const struct layout *layout);

/* Whether the pass has a layout that is ready and where it should be, and no next. */
bool layouts_fit(const struct pass *pass);

void layouts_arrange(struct stream *stream);

/* Makes the next layout the pass's own. */
void layouts_switch(struct stream *stream);

/* Tells the followers of the lanes and the widths, for whichever leads next. */
void layouts_bequeath(struct stream *stream);
