"""Which way invokedynamic is linked. The conformance corpus cannot tell, and is meant not to."""

from support import VmTest

LINKERS = (
    "java.lang.invoke.InnerClassLambdaMetafactory",
    "java.lang.invoke.BootstrapMethodInvoker",
    "java.lang.runtime.ObjectMethods",
)


class CallSites(VmTest):
    def linkers_loaded(self, *flags: str) -> tuple[str, ...]:
        self.add_classes("Sites")
        outcome = self.java("-Xshare:off", "-Xlog:class+load", *flags, "Sites")
        self.assertIn("Pair[number=0, text=a] false 97\n", outcome.stdout, outcome.stderr)
        return tuple(name for name in LINKERS if f" {name} " in outcome.stdout)

    def test_javac_sites_need_no_bootstrap_method(self) -> None:
        self.assertEqual(self.linkers_loaded(), ())

    def test_option_forces_the_general_way(self) -> None:
        self.assertEqual(self.linkers_loaded("-XX:+GeneralCallSites"), LINKERS)
