"""How the command tells the processes under it to compare, and where to leave their results."""

#: This environment variable names a folder.
FOLDER_VARIABLE = "MAILSTUDIO_COMPARE"
#: In that folder, this file asks for fixtures.
SAVE_FIXTURES = "save-fixtures"
