"""From a game and its players' rules to a System, with the measures of play."""
