"""Present results as text, tables, figures and web pages."""
