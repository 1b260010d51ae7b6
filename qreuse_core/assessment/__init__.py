"""Questions about one table: will it help a learner, and what does it earn as it is?"""
