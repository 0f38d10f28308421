"""The test shell: the commands and the script language of Anet's gtest."""
