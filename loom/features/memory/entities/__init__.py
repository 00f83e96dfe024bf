"""People, groups, concepts, projects and companies, each of which is one note."""
