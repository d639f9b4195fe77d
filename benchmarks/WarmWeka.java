import java.io.FileReader;
import java.lang.management.ManagementFactory;
import weka.classifiers.Classifier;
import weka.core.Instances;

/** Prints the least CPU seconds of some fits of a classifier to an ARFF file, after a fit that warms the JVM. */
public class WarmWeka {
    public static void main(String[] arguments) throws Exception {
        Class<?> kind = Class.forName(arguments[0]);
        Instances cases = new Instances(new FileReader(arguments[1]));
        cases.setClassIndex(cases.numAttributes() - 1);
        fit(kind, new Instances(cases, 0, Math.min(cases.numInstances(), 5000)));
        double best = Double.POSITIVE_INFINITY;
        for (int run = 0; run < Integer.parseInt(arguments[2]); run++) {
            best = Math.min(best, fit(kind, cases));
        }
        System.out.println(best);
    }

    /** Only this thread is timed, so most of Weka's garbage collection is not held against it. */
    static double fit(Class<?> kind, Instances cases) throws Exception {
        Classifier classifier = (Classifier) kind.getConstructor().newInstance();
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        classifier.buildClassifier(cases);
        return (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e9;
    }
}
