//! A room's seats, who sees what, and its frames.
