"""Should the bot stay quiet although it is addressed?"""
