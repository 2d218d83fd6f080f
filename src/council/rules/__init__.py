"""Records and the pure rules over them. Nothing here touches a file, a process or a model."""
