# SPDX-License-Identifier: GPL-2.0
"""From installing to purging, with every step in a guest. Guests cannot see
the checkout.
"""
from ..lab import machine
from ..lab.machine import FIRST_KERNEL, SECOND_KERNEL
from .installing import ADD_KERNEL, PURGE, VERSIONS, InstallTest, problems
from .support import full

PUBLISH = """
git init -q --bare /srv/verbena.git
for name in current next; do
    git -C /srv/$name/verbena --git-dir=/srv/verbena.git --work-tree=. add -A
    git -C /srv/$name/verbena --git-dir=/srv/verbena.git --work-tree=. \
        -c user.name=test -c user.email=test@localhost commit -qm $name
    git -C /srv/verbena.git tag $name
    rm -r /srv/$name
done
"""


def from_git(tag, target):
    return (f"git clone -q -b {tag} file:///srv/verbena.git /tmp/{tag}; "
            f"make -C /tmp/{tag} {target}")


@full
class LifeCycle(InstallTest):
    def set_up(self, publish):
        self.new_machine(None, "current", "next")
        self.add_intree_efa()
        self.sh(f"dkms generate_mok; {publish}")

    def live(self, publish, install, upgrade, remove):
        old, new = VERSIONS["current"], VERSIONS["next"]

        # A machine in the sandbox shows what is to be left, and fills ccache.
        self.set_up(f"{publish}\n{ADD_KERNEL}")
        assert_nothing_left = self.note_footprint()
        self.choose("efa")
        self.sh(f"{install}; {upgrade}")

        self.set_up(publish)
        self.choose("efa")
        said = self.boot(FIRST_KERNEL, "efa", f"""
            expect_loaded efa in-tree
            {install}
            expect_loaded efa in-tree
            status""")
        self.assertRegex(said, "(?s)efa shadows the in-tree module.*"
                               "completion counters.*loaded efa keeps running")
        self.assertEqual(problems(said), ["not-reloaded"])

        said = self.boot(FIRST_KERNEL, "efa", f"""
            expect_loaded efa {old}
            traffic
            status
            {ADD_KERNEL}""")
        self.assertEqual(problems(said), [None])
        self.assert_no_warnings()

        said = self.boot(SECOND_KERNEL, "efa", f"""
            [ $(uname -r) = {machine.release(SECOND_KERNEL)} ]
            expect_loaded efa {old}
            dmesg
            traffic
            {upgrade}
            expect_loaded efa {old}
            status""")
        self.assertNotRegex(said, "disagrees about|no symbol version|"
                                  "version magic|Unknown symbol")
        self.assertEqual(problems(said), ["not-reloaded"])
        self.assertIn("efa", self.installed(FIRST_KERNEL))

        said = self.boot(SECOND_KERNEL, "efa", f"""
            expect_loaded efa {new}
            status
            {remove}
            expect_loaded efa {new}
            traffic""")
        self.assertEqual(problems(said), [None])
        self.assertIn("the loaded efa keeps running until", said)
        assert_nothing_left()

        self.boot(FIRST_KERNEL, "efa", "expect_loaded efa in-tree; traffic")

    def test_from_packages(self):
        self.live("rm -r /srv/*/verbena", "apt-get install /srv/current/*.deb",
                  "apt-get install /srv/next/*.deb", PURGE)

    def test_from_git(self):
        self.live(PUBLISH, from_git("current", "install"),
                  from_git("next", "install"),
                  f"{from_git('next', 'uninstall')}; rm /etc/verbena.conf")
