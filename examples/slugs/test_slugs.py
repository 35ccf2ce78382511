import unittest

from slugs import slug


class SlugTest(unittest.TestCase):
    def test_lower_case(self):
        self.assertEqual(slug("Hello"), "hello")
