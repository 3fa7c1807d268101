"""Terminal tables, figures and HTML pages."""
